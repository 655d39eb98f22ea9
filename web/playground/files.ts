// The files that the user drops or chooses, each with as much of its path as the browser tells.

export interface FoundFile {
  path: string;
  file: File;
  /** Whether it came as part of a folder. */
  isInFolder: boolean;
}

export function chosenFiles({ files }: HTMLInputElement): FoundFile[] {
  return [...(files ?? [])].map((file) => ({ path: file.webkitRelativePath || file.name, file, isInFolder: file.webkitRelativePath !== "" }));
}

/** Call it while the drop is being handled: its items are gone afterwards. */
export async function droppedFiles({ items }: DataTransfer): Promise<FoundFile[]> {
  const found = [...items].map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (entry?.isDirectory) return filesIn(entry);
    return file ? [{ path: file.name, file, isInFolder: false }] : [];
  });
  return (await Promise.all(found)).flat();
}

async function filesIn(entry: FileSystemEntry): Promise<FoundFile[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return [{ path: entry.fullPath.slice(1), file, isInFolder: true }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: FoundFile[][] = [];
  // A folder is listed a part at a time.
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (entries.length === 0) return found.flat();
    const visible = entries.filter(({ name }) => !name.startsWith("."));
    found.push(...(await Promise.all(visible.map(filesIn))));
  }
}
