"""Node encoders whose decoder also reads the nodes around a pair."""
