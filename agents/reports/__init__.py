"""What evaluation and comparison leave for people: tables, plots, pages and video."""
