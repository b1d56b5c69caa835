"""Recurrent policies for the gate task: training, evaluation, comparison and export."""
