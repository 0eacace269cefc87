"""The mathematics: arrays in, arrays out. It knows nothing of gRPC, Ray, SQL or the clock."""
