"""An smp network on an ImageNet ResNet-18, under the recipe of crackbench's baselines."""

_base_ = ["{{$CRACKBENCH:}}/configs/recipe.py"]
model = dict(
    type="EncoderDecoder",
    backbone=dict(type="SmpNetwork", encoder="tu-resnet18.a1_in1k", pretrained=True),
    decode_head=dict(type="LogitsHead", loss_decode=dict(type="CrossEntropyDice")),
)
