//go:build !race

package leaktest

const raceBuild = false
