#!/bin/sh
# Prints the man page: the template, with its commands and options taken from the program's --help.
# Usage: man-page.sh PROGRAM TEMPLATE MODELS_FOLDER MANUAL_FOLDER
set -eu
program=$1 template=$2 models=$3 manual=$4
common='--(plugin|link|threads|timings)'

escape() {
  sed "s/\\\\/\\\\e/g; s/-/\\\\-/g; s/'/\\\\(aq/g; s/\\^/\\\\(ha/g"
}

options() {
  "$program" "$1" --help | grep '^  -' | grep -v -e '--help'
}

as_list() {
  escape | sed -E 's/^  //; s/^((\\-., )?[^ =]+)(=[^ ]+)? +/.TP\n\\fB\1\\fI\3\\fR\n\\\&/; s/\\fI=/ \\fI/'
}

describe() {
  help=$("$program" "$1" --help | escape)
  printf '%s\n' "$help" | sed -n '2{s/ \[OPTION[^]]*\]//; s/^ */.SS /p}; 4s/$/./p'
  options "$1" | grep -Ev "^  ${common}[ =]" | as_list
  printf '.PP\nExample:\n.RS\n.EX\n'
  printf '%s\n' "$help" | sed -n '/^Example:/,$s/^  //p'
  printf '.EE\n.RE\n'
}

version=$("$program" --version)
while IFS= read -r line; do
  case $line in
  @title@) echo ".TH TIDINGS 1 \"\" \"$version\"" ;;
  @options@) options plugins | grep -E "^  ${common}[ =]" | as_list ;;
  @commands@) for command in $("$program" --help | sed -nE 's/^  ([a-z]+) .*/\1/p'); do describe "$command"; done ;;
  @models@) printf '.I "%s"\n' "$models" | escape ;;
  @manual@) printf '.I "%s"\n' "$manual" | escape ;;
  *) printf '%s\n' "$line" ;;
  esac
done <"$template"
