-- Pushing and reading short strings.
print(require("boundary").strings(15000000))
