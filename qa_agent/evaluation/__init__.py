"""Files of questions, and how their answers are scored."""
