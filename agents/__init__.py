"""Recurrent policies for underwater tasks: training, evaluation, comparison and export."""
