package notice

// Notices of a restore.
var (
	Restored = Notice{
		"The server was restored from a backup, so this request was stopped. " +
			"Some or all of it may have been done after the backup was taken. Check before you ask again.",
		"服务器已从备份恢复，此请求已停止。备份之后，其中的操作可能已部分或全部执行。再次请求前请先核实。"}
	RestoredQueue = Notice{
		"The server was restored from a backup. The messages that were waiting will not be answered, " +
			"because they may have been answered after the backup was taken. Check before you send them again.",
		"服务器已从备份恢复。排队中的消息可能已在备份之后处理过，因此不再处理。再次发送前请先核实。"}
)
