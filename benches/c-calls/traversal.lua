-- `lua_next` over items and fields.
print(require("boundary").traversal(3000000, { 1, 2, 3, 4, 5, a = 6, b = 7, c = 8, d = 9, e = 10 }))
