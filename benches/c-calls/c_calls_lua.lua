-- `lua_call` of a small function.
print(require("boundary").call(15000000, function(round) return round % 7 end))
