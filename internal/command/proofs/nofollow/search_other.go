//go:build !linux

package nofollow

import "golang.org/x/sys/unix"

// searchOnly has no portable form, so every folder of a path has to be readable.
const searchOnly = unix.O_RDONLY
