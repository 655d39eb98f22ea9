-- Booleans: the sieve of Eratosthenes over eight million numbers, then a count of twin primes.
local LIMIT = 8000000

local is_prime = { false }
for n = 2, LIMIT do is_prime[n] = true end
for n = 2, math.floor(math.sqrt(LIMIT)) do
  if is_prime[n] then
    for multiple = n * n, LIMIT, n do is_prime[multiple] = false end
  end
end

local primes, twins = 0, 0
for n = 2, LIMIT do
  if is_prime[n] then
    primes = primes + 1
    if is_prime[n + 2] then twins = twins + 1 end
  end
end
print(primes, twins)
