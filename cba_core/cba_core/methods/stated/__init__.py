"""What a teacher has stated: rules that outrank the lessons, and features that are defined by expressions."""
