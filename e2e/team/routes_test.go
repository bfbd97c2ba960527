//go:build unix

package team

// routes says who may call each route of the server. Everyone else must be refused.
//
//	N  nobody: no credential
//	S  a stranger, from another workspace
//	M  a member, to whom nothing is open
//	B  the workspace's owner, who is also the server's administrator
//	O  the owner of the machine, its folder and its agent
//	R  a guest who may read the folder and the Memory, and talk to the agent
//	W  a guest who may write the folder and the Memory, and approve for the agent
//	A  an agent of the member M
//	K  the machine, with its key
//
// A row is a method, a path, those who may, and a body if it needs one. Rows run in order.
// A path starts with one of [prefixes]. A {name} in it or in the body is one of
// the fixtures in fixtures_test.go, and in a path it stands for the route's parameter.
const routes = `
GET    /healthz                    NSMBORWAK
GET    /metrics                    B
GET    V/openapi.json              NSMBORWAK
GET    V/openapi.yaml              NSMBORWAK
GET    V/openapi-3.0.json          SMBORWA
GET    V/openapi-3.0.yaml          SMBORWA
POST   V/enrolments                NSMBORWAK {"token":"{invite}","name":"{name}"}
GET    V/enrolments/current        K

GET    V/me                        SMBORW
PUT    V/me/password               SMBORW    {"new":"a long password"}
POST   V/me/links                  SMBORW    {"purpose":"sign_in"}
GET    V/me/logins                 SMBORW
DELETE V/me/logins/{login}         O
POST   V/me/tokens                 MBORW     {"name":"{name}","workspace":"default"}
GET    V/me/tokens                 SMBORW
DELETE V/me/tokens/{token}         O
POST   V/me/workspaces             SMBORW    {"secret":"{invitationElsewhere}"}
POST   V/workspaces                B         {"name":"{name}"}
GET    V/auth                      NSMBORWAK
POST   V/auth/password             NSMBORWAK {"name":"host","password":"a long password"}
POST   V/auth/link/inspect         NSMBORWAK {"secret":"{link}"}
POST   V/auth/link                 NSMBORWAK {"secret":"{link}"}
POST   V/auth/refresh              NSMBORWAK {"refresh_token":"{refresh}"}
POST   V/auth/oidc/authorize       NSMBORWAK {oidcRequest}
POST   V/auth/oidc/sign-in         NSMBORWAK {oidcAnswer}
POST   V/auth/oidc/start           NSMBORWAK {}
GET    V/auth/oidc/callback?{back} NSMBORWAK
DELETE V/me/identity               O
GET    V/push                      SMBORW
PUT    V/push/subscription         SMBORW    {subscription}
DELETE V/push/subscription         SMBORW
POST   V/auth/sign-out             SMBORW

GET    W/members                   MBORW
PATCH  W/members/{newcomer}        B         {"role":"owner"}
DELETE W/members/{newcomer}        B
POST   W/handover                  B         {"to":"deputy"}
POST   W/invitations               B         {}
GET    W/invitations               B
DELETE W/invitations/{invitation}  B
GET    W/audit                     MBORW
GET    W/events                    MBORWA
GET    W/grants                    MBORW

GET    W/machines                  MBORW
POST   W/machine-invites           MBORW     {}
DELETE W/machine-invites           MBORW
PATCH  W/machines/{newMachine}     O         {"name":"{name}"}
DELETE W/machines/{newMachine}/key O
GET    M/folders                   ORW
GET    M/scan                      O
GET    M/runtimes                  O
GET    M/usage                     O
GET    M/launches                  O
GET    M/activity                  O
DELETE M/folders/{spareFolder}     O

GET    F/tree                      ORW
GET    F/tree/{dir}                ORW
GET    F/files/{file}              ORW
GET    F/files                     ORW
GET    F/archive                   ORW
GET    F/archive/{dir}             ORW
GET    F/search?q=plain            ORW
GET    F/search/{dir}?q=plain      ORW
GET    F/review/summary            ORW
GET    F/review/files              ORW
GET    F/review/diff               ORW
POST   F/review/discard            OW        {"hrefs":["{newFile}"]}
GET    F/target                    OW
GET    F/target/{file}             OW
PUT    F/files/{name}              OW        text
POST   F/archive                   OW        {archive}
POST   F/archive/{dir}             OW        {archive}
DELETE F/files/{newFile}           OW
GET    F/trash                     OW
POST   F/trash/{item}/restore      OW
DELETE F/trash/{item}              O
GET    F/points                    ORW
POST   F/points                    OW
POST   F/points/{point}/restore    OW        {}
PUT    F/grants/{newcomer}         O         {"access":"read"}
DELETE F/grants/{newcomer}         O
DELETE F/grants                    O

GET    W/agents                    MBORW
POST   W/agents                    O         {"name":"{name}","machine":"laptop","runtime":"scripted"}
DELETE W/agents/{newAgent}         O
GET    A                           ORW
PATCH  A                           O         {"instructions":"Be brief."}
GET    A/turns                     ORW
GET    A/usage                     O
GET    A/trajectory                ORW
GET    A/trajectory/{cursor}       O
GET    W/turns/{guestsTurn}        OR
POST   W/turns/{newTurn}/interrupt OR
GET    W/approvals                 MBORW
GET    W/approvals/{request}       OW
PUT    W/approvals/{request}/decision OW     {"verdict":"allow"}
POST   A/interrupt                 O
POST   A/stop                      O
POST   A/restart                   O
PUT    A/grants/{newcomer}         O         {"access":"talk"}
DELETE A/grants/{newcomer}         O
DELETE A/grants                    O

GET    W/conversations             MBORWA
POST   W/conversations             MBORW     {"name":"{name}"}
DELETE W/conversations/{newChannel} O
PUT    W/conversations/{newChannel}/members/{newcomer} O
DELETE W/conversations/{newChannel}/members/{reader}   OR
GET    C                           O
GET    C/messages                  O
PUT    C/read                      O         {"read":1}
POST   C/messages                  O         {"text":"hello"}
POST   C/attachments?name=a.txt    O         text
GET    W/attachments/{attachment}  O
GET    W/messages?q=hello          MBORWA
GET    W/messages/{message}        O
DELETE W/messages/{unreadMessage}  O
POST   W/messages/{failedMessage}/resend O

GET    W/inbox                     MBORW
GET    W/tasks                     MBORWA
POST   W/tasks                     O         {"title":"Do it","conversation":"{conversation}"}
GET    W/tasks/{task}              OR
PATCH  W/tasks/{task}              OR        {"note":"Begun."}
POST   W/tasks/{task}/claim        OR
GET    W/review-requests           MBORWA
POST   W/review-requests           A         {"summary":"Look."}
GET    W/review-requests/{review}  O
DELETE W/review-requests/{review}  O
PUT    W/review-requests/{review}/verdict O  {"status":"approved"}
GET    W/schedules                 MBORWA
POST   W/schedules                 ORW       {"agent":"fixer","text":"Wake up.","at":"90m"}
GET    W/schedules/{schedule}      O
POST   W/schedules/{schedule}/approve O
DELETE W/schedules/{schedule}      O

GET    W/memories                  MBORWA
POST   W/memories                  MBORW     {"name":"{name}"}
DELETE W/memories/{newMemory}      O
GET    Y                           ORW
GET    Y/search?q=plain            ORW
GET    Y/notes                     ORW
GET    Y/notes/{note}              ORW
PUT    Y/notes/{name}              OW        text
DELETE Y/notes/{note}              OW
GET    Y/git/info/refs?service=git-upload-pack  ORW
GET    Y/git/info/refs?service=git-receive-pack OW
POST   Y/git/git-upload-pack       ORW       0000
POST   Y/git/git-receive-pack      OW        0000
PUT    Y/bindings/{agent}          O         {"access":"read"}
DELETE Y/bindings/{agent}          O
PUT    Y/grants/{newcomer}         O         {"access":"read"}
DELETE Y/grants/{reader}           O

GET    W/skills                    MBORW
PUT    W/skills/{name}             MBORW     {skillOfThatName}
GET    W/skills/{skill}            MBORW
PUT    A/skills/{skill}            O
GET    A/skills                    O
GET    A/skills/{skill}            O
DELETE A/skills/{skill}            O
DELETE W/skills/{newSkill}         BO
`

// prefixes keep the rows short. C is the direct conversation of O.
var prefixes = map[byte]string{
	'V': "/api/v1",
	'W': "/api/v1/workspaces/{workspace}",
	'M': "/api/v1/workspaces/{workspace}/machines/{machine}",
	'F': "/api/v1/workspaces/{workspace}/machines/{machine}/folders/{folder}",
	'A': "/api/v1/workspaces/{workspace}/agents/{agent}",
	'Y': "/api/v1/workspaces/{workspace}/memories/{memory}",
	'C': "/api/v1/workspaces/{workspace}/conversations/{conversation}",
}

// notQuiteSuccess has the routes to which even the right caller gets no 2xx.
var notQuiteSuccess = map[string]int{
	"GET F/files":                     409, // The top of a folder is no file.
	"GET V/auth/oidc/callback?{back}": 303,
}
