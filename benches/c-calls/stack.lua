-- Pushing, reading and moving numbers and booleans.
print(require("boundary").stack(15000000))
