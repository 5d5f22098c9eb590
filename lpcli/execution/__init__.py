"""Where and how runs are carried out: in local worker processes, or on a Ray cluster."""
