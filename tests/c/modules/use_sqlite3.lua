-- Userdata that hold references to one another, and are closed by their finalizers.
local environment = require("luasql.sqlite3").sqlite3()
local connection = environment:connect(":memory:")

connection:execute("create table squares (number integer, square real, name text)")
for number = 1, 3000 do
  connection:execute(("insert into squares values (%d, %d, 'n%d')"):format(number, number * number, number))
end
local cursor, total = connection:execute("select * from squares"), 0
for row in function() return cursor:fetch({}, "a") end do total = total + row.square + #row.name end
print(total, connection:execute("select nothing"))
connection:execute("select * from squares")
collectgarbage()
print(connection:close(), environment:close())
