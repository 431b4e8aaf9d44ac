/** SQL Server's number for each failure. Those that say so also roll back the whole transaction. */
const FAILURES = {
  syntax: [102, 'Incorrect syntax near'],
  longName: [103, 'The identifier is too long'],
  undeclared: [137, 'Must declare the scalar variable'],
  offsetWithoutOrder: [153, 'Invalid usage of the option NEXT in the FETCH statement'],
  typeClash: [206, 'Operand type clash'],
  noColumn: [207, 'Invalid column name'],
  noTable: [208, 'Invalid object name'],
  conversion: [245, 'Conversion failed', { endsTransaction: true }],
  collationConflict: [468, 'Cannot resolve the collation conflict'],
  notNull: [515, 'Cannot insert the value NULL into column'],
  identity: [544, 'Cannot insert explicit value for identity column'],
  check: [547, 'The statement conflicted with the CHECK constraint'],
  noTransaction: [628, 'There is no active transaction'],
  emptyName: [1038, 'An object or column name is missing or empty'],
  deadlock: [1205, 'The transaction was chosen as the deadlock victim', { endsTransaction: true }],
  tooManyColumns: [1702, 'The table exceeds the maximum of 1024 columns'],
  keyType: [1919, 'The type is invalid for use as a key column in an index'],
  keySize: [1946, 'An index entry can exceed the maximum length of 1700 bytes'],
  unique: [2627, 'Cannot insert duplicate key'],
  truncated: [2628, 'String or binary data would be truncated in column'],
  repeatedColumn: [2705, 'Column names in each table must be unique'],
  exists: [2714, 'There is already an object named'],
  noType: [2715, 'Cannot find data type'],
  noDatabase: [4060, 'Cannot open database'],
  protocol: [4002, 'The incoming tabular data stream is incorrect'],
  bulkType: [4816, 'Invalid column type from bcp client'],
  pinned: [5074, 'An object is dependent on column'],
  noSavepoint: [6401, 'No transaction or savepoint of that name was found'],
  tooManyParameters: [8003, 'The server supports a maximum of 2100 parameters'],
  badFloat: [8023, 'The supplied value is not a valid instance of data type float'],
  overflow: [8115, 'Arithmetic overflow error'],
  matchedTwice: [8672, 'The MERGE statement attempted to UPDATE the same row more than once'],
  login: [18456, 'Login failed for user'],
};

export function sqlError(failure, detail = '') {
  const [number, message, traits] = FAILURES[failure];
  return Object.assign(new Error(`${message}: '${detail}'.`), { number, severity: 16, ...traits });
}
