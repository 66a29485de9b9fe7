#!/usr/bin/env bash
# check_corpus.sh FG_CONVERT [FOLDER]: runs the checker of the corpus that FGKIT_CORPUS names, on its
# usual folders or on FOLDER. The corpus is no part of the project; status 77 skips the test.
set -euo pipefail
if [[ -z ${FGKIT_CORPUS:-} ]]; then
  echo "FGKIT_CORPUS is not set"
  exit 77
fi
exec "$FGKIT_CORPUS/check" "$1" ${2:+"$FGKIT_CORPUS/$2"}
