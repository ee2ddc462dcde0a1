"""Klantenportaal van dierenartsenpraktijk De Wilg."""
