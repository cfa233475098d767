#!/bin/sh
systemctl enable getty@tty1.service
