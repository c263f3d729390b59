#!/usr/bin/env bash
# Creates or updates the one riskgate comment on a pull request or a merge request.
#
#   TOKEN=… post-comment.sh github|gitlab FILE
#
# If the token may not comment, as on a pull request from a fork, FILE goes to the job summary or the log.
set -euo pipefail
host=$1 report=$2
marker='<!-- riskgate-diff -->'
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# A run that failed outright must not leave an earlier "No changes" standing.
if [[ ! -s $report ]]; then
  report=$work/failure.md
  printf '%s\n\nriskgate could not compare this change. See the log of its job.\n' "$marker" >"$report"
fi

# call METHOD URL [curl options]: leaves the answer in $work/reply.
call() {
  local status
  # Through a file, so that the token is in no process's arguments.
  status=$(curl --silent --show-error --max-time 60 --request "$1" "$2" "${@:3}" --output "$work/reply" \
    --header @<(echo "Authorization: Bearer ${TOKEN:-}") --write-out '%{http_code}')
  case $status in
    2??) ;;
    401 | 403)
      echo "The token may not comment, so the report is in the job's summary or log instead." >&2
      if [[ -n ${GITHUB_STEP_SUMMARY:-} ]]; then cat "$report" >>"$GITHUB_STEP_SUMMARY"; else cat "$report"; fi
      exit 0
      ;;
    *)
      echo "error: $1 $2 answered $status" >&2
      exit 1
      ;;
  esac
}

if [[ $host == github ]]; then
  comments=$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues/$NUMBER/comments
  update=(PATCH "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues/comments")
  author=${AUTHOR:-github-actions[bot]}
else
  comments=$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes
  update=(PUT "$comments")
  call GET "$CI_API_V4_URL/user"
  author=$(jq --raw-output .username "$work/reply")
fi

# Anyone can paste the marker, so the author must match too.
# shellcheck disable=SC2016 # These variables are jq's.
ours='first(.[] | select((.user.login // .author.username) == $author and (.body // "" | startswith($marker))) | .id)'
id='' page=1
while [[ -z $id ]]; do
  call GET "$comments?per_page=100&page=$((page++))"
  [[ $(jq length "$work/reply") != 0 ]] || break
  id=$(jq --arg author "$author" --arg marker "$marker" "$ours" "$work/reply")
done

jq --null-input --rawfile body "$report" '{$body}' >"$work/request"
send=(--header 'Content-Type: application/json' --data-binary "@$work/request")
if [[ -n $id ]]; then
  call "${update[0]}" "${update[1]}/$id" "${send[@]}"
else
  call POST "$comments" "${send[@]}"
fi
