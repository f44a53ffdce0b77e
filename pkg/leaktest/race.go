//go:build race

package leaktest

const raceBuild = true
