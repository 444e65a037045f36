"""What the catalog's learners read, as steps that they share."""
