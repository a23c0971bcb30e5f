#!/bin/sh
# Looks up the last word of the task in the glossary.
read -r task
grep -i -F -e "${task##* }:" glossary.txt
