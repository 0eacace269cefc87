// Generated from the Python client by generate.py. Do not edit.

export const MESSAGE_BYTES = 67108864;
export const LONG_POLL_SECONDS = 10.0;
export const TOKEN_LENGTH = 1024;
