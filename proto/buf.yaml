version: v2
lint:
  use: [STANDARD]
  except: [SERVICE_SUFFIX] # the design names them Planner and Executor
breaking:
  use: [FILE]
