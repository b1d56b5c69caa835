"""How a hull moves: forces, attitude control, contact and triggers."""
