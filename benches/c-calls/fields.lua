-- `lua_getfield` and `lua_setfield`.
print(require("boundary").fields(10000000, { x = 0, y = 0, width = 3, height = 4 }))
