"""One request, one engine call, one store write, one reply. Serves both the actor and `local()`."""
