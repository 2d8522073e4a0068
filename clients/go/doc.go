// Package browserd drives Chrome sessions through a browserd daemon.
//
// [NewClient] connects, [Client.CreateSession] makes a [Session], and each action is a method of it. An action's
// leading parameters are arguments, and the rest are fields of its options struct, which may be left out.
// Failures are of type [*Error] and match the Err values with [errors.Is]. Only a local file that cannot be read or
// written, and records that do not fit their type, give the standard library's errors.
package browserd
