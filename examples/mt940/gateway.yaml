converters:
  mt940: [node, mt940.mjs]
