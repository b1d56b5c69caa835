"""Visual question answering (section 5.4.3) as a probe of any frozen encoder."""
