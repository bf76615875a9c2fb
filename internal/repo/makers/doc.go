// Package makers compares each reader of ours with the library or the program of its format's makers.
// It is a module of its own, so that nobody who builds imagebump downloads those.
package makers
