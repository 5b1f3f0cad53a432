"""A plain PyTorch network, as `crackbench run --model FILE.py:CLASS` trains it."""

model = dict(
    type="EncoderDecoder",
    backbone=dict(type="PlainNetwork", source=None),
    decode_head=dict(type="LogitsHead", loss_decode=dict(type="CrossEntropyDice")),
)
