#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
. "$(dirname "$0")/../lib.sh"

need_packages shellcheck
find "$HARNESS" -name '*.sh' -exec shellcheck "$ROOT/.ci/run" {} +
