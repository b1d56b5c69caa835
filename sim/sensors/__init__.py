"""What a vehicle measures, one file for each kind of sensor."""
