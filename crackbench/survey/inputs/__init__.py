"""What a survey is given besides its photos: masks, tables and reviews."""
