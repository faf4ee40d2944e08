#!/bin/sh
# Restore what backup.sh wrote. Stop the service first. A PostgreSQL database must be empty.
set -eu
usage="usage: restore.sh BACKUP STORE"
backup=${1:?$usage} store=${2:?$usage}

case $store in
  postgres://* | postgresql://*)
    pg_restore --no-owner --single-transaction --dbname="$store" "$backup"
    ;;
  *)
    wakeduel arena list "$backup" >/dev/null  # a wrong file must fail before anything moves
    # The old log goes with the old store: SQLite would apply it to the restored one.
    aside=$(mktemp -d "$store.replaced-XXXXXX")
    for file in "$store" "$store-wal" "$store-shm"; do
      [ ! -e "$file" ] || mv "$file" "$aside/"
    done
    echo "The old store is in $aside"
    cp "$backup" "$store"
    ;;
esac
wakeduel arena verify "$store"
