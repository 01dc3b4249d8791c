"""The calendar: routine entries around those of the stories, their titles, and the clashes."""
