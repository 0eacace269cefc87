"""The gRPC server. It holds no state of its own."""
