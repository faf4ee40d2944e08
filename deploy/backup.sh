#!/bin/sh
# Back up an SQLite file or a PostgreSQL database. It is safe while the service runs.
set -eu
umask 077  # a backup holds all the votes, so only its owner may read it
usage="usage: backup.sh STORE FOLDER"
store=${1:?$usage} folder=${2:?$usage}

mkdir -p "$folder"
backup=$folder/backup-$(date -u +%Y-%m-%dT%H%M%SZ)
# Only a complete backup gets a backup's name.
draft=$folder/.draft-$$
trap 'rm -f "$draft"' EXIT

case $store in
  postgres://* | postgresql://*)
    pg_dump --format=custom --file="$draft" "$store"
    backup=$backup.dump
    ;;
  *)
    # sqlite3 would create a missing store, and back that up.
    [ -f "$store" ] || { echo "The store is no file and no postgresql:// URL." >&2; exit 1; }
    quoted=$(printf %s "$draft" | sed "s/'/''/g")
    sqlite3 -cmd ".timeout 60000" "$store" "VACUUM INTO '$quoted'"
    arenas=$(wakeduel arena list "$draft")
    for arena in $arenas; do
      wakeduel arena verify "$draft" --arena "$arena" >&2
    done
    backup=$backup.db
    ;;
esac
mv "$draft" "$backup"
echo "$backup"
