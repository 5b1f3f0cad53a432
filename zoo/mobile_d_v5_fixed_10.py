"""Mobile-D version 5 with fixed class weights of 1:10."""

_base_ = ["../configs/mobile_d.py"]
augmentations = dict(elastic=dict(alpha=3, sigma=3), width_scaling=dict(low=0.8, high=1.2))
model = dict(decode_head=dict(loss_decode=dict(class_weight=[1, 10])))
