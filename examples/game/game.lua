-- Breakout. The page calls the function at the end for each frame, and draws the sprites that it has written.
local PADDLE_SPEED, BALL_SPEED, SPARKS_PER_BRICK, GRAVITY = 360, 240, 40, 300

local paddle = { x = screen.width / 2 - 40, y = screen.height - 16, width = 80, height = 8, hue = 200 }
local ball, bricks, sparks, score = nil, {}, {}, 0

local held = {}
keyboard:addEventListener("keydown", function(event) held[event.key] = true end)
keyboard:addEventListener("keyup", function(event) held[event.key] = nil end)

local function serve()
  ball = { x = paddle.x + paddle.width / 2, y = paddle.y - 10, width = 8, height = 8, hue = 50 }
  ball.dx, ball.dy = BALL_SPEED / 2, -BALL_SPEED
end

local function build_wall()
  for row = 0, 4 do
    for x = 0, screen.width - 48, 48 do
      bricks[#bricks + 1] = { x = x + 2, y = 30 + row * 18, width = 44, height = 14, hue = row * 30 }
    end
  end
end

local function overlap(a, b)
  return a.x < b.x + b.width and b.x < a.x + a.width and a.y < b.y + b.height and b.y < a.y + a.height
end

local function shatter(brick)
  for _ = 1, SPARKS_PER_BRICK do
    local spark = { x = brick.x + math.random(brick.width), y = brick.y, width = 2, height = 2, hue = brick.hue }
    spark.dx, spark.dy = math.random(-80, 80), math.random(-80, 40)
    sparks[#sparks + 1] = spark
  end
  score = score + 1
  show("Score: " .. score)
end

local function move(thing, seconds)
  thing.x = thing.x + thing.dx * seconds
  thing.y = thing.y + thing.dy * seconds
end

local function move_paddle(seconds)
  local direction = (held.ArrowRight and 1 or 0) - (held.ArrowLeft and 1 or 0)
  paddle.x = math.max(0, math.min(paddle.x + direction * PADDLE_SPEED * seconds, screen.width - paddle.width))
end

local function move_ball(seconds)
  move(ball, seconds)
  if ball.x < 0 then ball.dx = math.abs(ball.dx) end
  if ball.x + ball.width > screen.width then ball.dx = -math.abs(ball.dx) end
  if ball.y < 0 then ball.dy = math.abs(ball.dy) end
  if overlap(ball, paddle) then ball.dy = -math.abs(ball.dy) end
  if ball.y > screen.height then serve() end
  for index, brick in ipairs(bricks) do
    if overlap(ball, brick) then
      shatter(table.remove(bricks, index))
      ball.dy = -ball.dy
      break
    end
  end
end

local function move_sparks(seconds)
  for index = #sparks, 1, -1 do
    local spark = sparks[index]
    spark.dy = spark.dy + GRAVITY * seconds
    move(spark, seconds)
    if spark.y > screen.height then table.remove(sparks, index) end
  end
end

-- Gives the number of sprites.
local function draw()
  local count = 0
  for _, things in ipairs { { paddle, ball }, bricks, sparks } do
    for _, thing in ipairs(things) do
      local at = count * 5
      sprites[at + 1], sprites[at + 2] = thing.x, thing.y
      sprites[at + 3], sprites[at + 4] = thing.width, thing.height
      sprites[at + 5] = thing.hue
      count = count + 1
    end
  end
  return count
end

serve()
show("Score: 0")

return function(seconds)
  if #bricks == 0 then build_wall() end
  move_paddle(seconds)
  move_ball(seconds)
  move_sparks(seconds)
  return draw()
end
