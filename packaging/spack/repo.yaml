repo:
  namespace: smmforge
