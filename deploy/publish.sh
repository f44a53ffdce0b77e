#!/bin/sh
# publish.sh TAG publishes the one service that a tag names: its archives to the branch
# that holds the catalog, and, if IMAGE_PREFIX is set, its image as <IMAGE_PREFIX><name>:<version>.
# Run it in a clean checkout of the tag.
set -eu

tag=$1
branch=${CATALOG_BRANCH:-catalog} remote=${CATALOG_REMOTE:-origin}
version=${tag##*/v} name=${tag#services/}
name=${name%%/*}
name=${name#xagent-}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
catalog=$work/catalog

# An index of its own lets git commit the catalog's folder without touching the checkout.
in_catalog() { GIT_INDEX_FILE=$work/index git --work-tree="$catalog" "$@"; }

# update_catalog sets commit to the branch's head with this release added.
update_catalog() {
	rm -rf "$catalog" "$work/index"
	mkdir "$catalog"
	parent=$(git ls-remote "$remote" "refs/heads/$branch")
	if [ -n "$parent" ]; then
		git fetch --quiet "$remote" "refs/heads/$branch"
		parent=$(git rev-parse FETCH_HEAD)
		in_catalog read-tree --reset -u "$parent"
	fi
	go run ./deploy/release -out "$catalog" -tag "$tag" -platforms "${PLATFORMS:-}"
	in_catalog add --all --force
	tree=$(in_catalog write-tree) commit=$parent
	if [ -z "$parent" ] || [ "$tree" != "$(git rev-parse "$parent^{tree}")" ]; then
		commit=$(git commit-tree ${parent:+-p "$parent"} -m "Release $name $version" "$tree")
	fi
}

push_image() {
	image=$(printf '%s' "$IMAGE_PREFIX$name" | tr '[:upper:]' '[:lower:]'):$version
	folder=$catalog/connector/$name/$version
	[ "$name" != server ] || folder=$catalog/server/$version
	buildah manifest rm "$image" >/dev/null 2>&1 || true
	for archive in "$folder"/*_linux_*.tar.gz; do
		arch=$(basename "${archive##*_}" .tar.gz)
		mkdir "$work/$arch"
		tar -xzf "$archive" -C "$work/$arch"
		deploy/image/build.sh "$name" "$work/$arch"/xagent-* --platform "linux/$arch" --manifest "$image"
	done
	buildah manifest push --all --format v2s2 "$image" "docker://$image"
}

# Releases of other services may push meanwhile, so one that loses the race starts again from the new head.
tries=8
update_catalog
[ -z "${IMAGE_PREFIX:-}" ] || push_image
until git push --quiet "$remote" "$commit:refs/heads/$branch"; do
	[ "$((tries -= 1))" -gt 0 ] || exit 1
	update_catalog
done
echo "Published $name $version"
