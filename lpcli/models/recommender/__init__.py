"""The rivals from recommendation, which score a whole row of partners at once."""
