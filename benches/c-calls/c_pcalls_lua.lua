-- `lua_pcall` of a small function.
print(require("boundary").protected_call(12000000, function(round) return round % 7 end))
