-- Method calls through a class hierarchy, at call sites that see three classes.
local function class(parent)
  local new_class = setmetatable({}, parent)
  new_class.__index = new_class
  return new_class
end

local Account = class()
function Account:new(balance) return setmetatable({ balance = balance, entries = 0 }, self) end
function Account:fee() return 1 end
function Account:post(amount)
  self.balance = self.balance + amount
  self.entries = self.entries + 1
end
function Account:withdraw(amount)
  local cost = amount + self:fee(amount)
  if cost > self.balance then return false end
  self:post(-cost)
  return true
end

local Savings = class(Account)
function Savings:fee(amount) return amount % 3 end

local Premium = class(Savings)
function Premium:post(amount) Account.post(self, amount > 40 and amount + 1 or amount) end

local kinds, accounts = { Account, Savings, Premium }, {}
for i = 1, 300 do accounts[i] = kinds[i % 3 + 1]:new(1000) end

for round = 1, 14000 do
  for i, account in ipairs(accounts) do
    local amount = (round + i) % 50
    if account:withdraw(amount) then accounts[(i + round) % 300 + 1]:post(amount + 1) end
  end
end

local balance, entries = 0, 0
for _, account in ipairs(accounts) do
  balance, entries = balance + account.balance, entries + account.entries
end
print(balance, entries)
