#!/bin/sh
systemctl enable nftables
